"""Other log failures"""
