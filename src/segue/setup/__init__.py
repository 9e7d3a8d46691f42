"""Automatic capture: what `setup` installs, and what hooks and `watch` then do.

`segue hook` imports this package while an agent waits, so this file imports nothing.
"""
