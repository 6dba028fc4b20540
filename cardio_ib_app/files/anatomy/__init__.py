"""Readers of meshes, electrodes and transfer matrices."""
