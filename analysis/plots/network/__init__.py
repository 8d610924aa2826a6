"""The default picture of a model: its monitored resources and the flows between them."""
