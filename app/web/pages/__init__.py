"""The pages: a module for each, thin over the services."""
