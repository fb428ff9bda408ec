"""All that is known of single libraries: a module or a folder for each, whose `LIBRARY` the table reads.

Every one is imported, so none may import its library at the top: a rule runs only once that library is in use.
"""
