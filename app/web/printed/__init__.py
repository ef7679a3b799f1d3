"""Reports and sheets: self-contained HTML files that print well."""
