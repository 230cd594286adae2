"""What the user said: units, schema and loading. Text becomes seconds here, once."""
