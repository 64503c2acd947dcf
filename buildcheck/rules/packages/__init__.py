"""Installed packages"""
