"""The database is the authority. Each function here runs inside one transaction.

Rows are locked oldest first, so a parent before its children, and transactions cannot deadlock.
"""
