"""Compile, link"""
