"""Importing"""
