"""What every part needs: errors, messages, units, files and the ledger's parts."""
