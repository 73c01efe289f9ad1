"""Files to exams: headers, grouping, decoding, orientation, grey curve and breast outline."""
