"""Loading"""
