# What one agent reports at one instant: a row of events.csv.

string agent

# Numeric features, by the names of the columns that the model was trained on.
# One that is left out, or NaN, is not known, and keeps its last value.
string[] numeric_names
float64[] numeric_values

# Categorical features. One that is left out, empty or new to the model is not known.
string[] categorical_names
string[] categorical_values
