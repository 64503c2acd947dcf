"""What stands between an installer and the packages that it is asked for."""
