"""What a build by setuptools needs, from what its setup.py, setup.cfg and pyproject.toml say."""
