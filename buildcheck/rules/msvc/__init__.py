"""MSVC"""
