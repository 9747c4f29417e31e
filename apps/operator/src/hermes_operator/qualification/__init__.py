"""The campaign that qualifies the operator on real parts, and the record that it seals."""
