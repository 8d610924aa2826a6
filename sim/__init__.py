"""The simulation engine: models, runs, random streams, resources and studies. It imports no model."""
