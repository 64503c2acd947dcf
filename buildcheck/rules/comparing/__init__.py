"""Comparing"""
