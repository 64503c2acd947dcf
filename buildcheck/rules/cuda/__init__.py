"""CUDA"""
