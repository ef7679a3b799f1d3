"""The direct and indirect methods of the viscosity paper."""
