"""What is known about releases, as data with its sources. What is installed outranks these tables."""
