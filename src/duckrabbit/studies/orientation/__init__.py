"""Does a backbone share human orientation illusions? After Benjamin et al., CCN 2019."""
