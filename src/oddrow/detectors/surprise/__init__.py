"""The parts of `Auto`. Each gives a row a surprise s: about 1 clean row in 10^s is as odd."""
