"""What every other folder shares: findings, fixes, rules, versions and progress."""
