"""Project, installer"""
