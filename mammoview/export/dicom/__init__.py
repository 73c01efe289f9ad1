"""The AI's results as new series in the source study."""

import warnings

# highdicom would print each patient's name that has only one part.
warnings.filterwarnings("ignore", "The string .* is unlikely to represent the intended person name")
