# Reads the files of arithmetic/ and then ops.def. Writes for each operation the C functions that
# compute it on doubles and on complex numbers, for the arithmetic of weak numbers.

function definition(name, otherwise) {
    return name in defined ? name : otherwise
}

/^\/\/: / { defined[$2] }

/^EW_OP\(/ {
    split($0, column, /"? *[(,] *"?/)
    libm = column[8] ~ /^[a-z]/ ? column[8] : "NULL"
    printf "EW_DEFINITION(%s, %s, %s)\n", column[2], definition("ew_" column[3] "_REAL", libm),
        definition("ew_" column[3] "_COMPLEX", "NULL")
}
