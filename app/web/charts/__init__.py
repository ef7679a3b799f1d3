"""Figures for Plotly, as plain data. The browser draws them."""
