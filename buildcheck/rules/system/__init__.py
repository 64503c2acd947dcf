"""System"""
