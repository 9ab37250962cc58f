# Reads cuobjdump's resource usage and disassembly, and prints a row for each kernel and chip.
# Fails if one uses local memory, if the compiler lost track of a vector's address being global, or
# if a vector kernel has no vector access.
/^arch = / { chip = $3 }
/Function/ {
    name = $NF
    sub(/:$/, "", name)
    kernel = name " | " chip
    if (!(kernel in seen)) seen[order[++count] = kernel]
}
/REG:/ {
    split($0, usage, /[ :]+/)
    for (i = 1; i in usage; i++)
        if (usage[i] ~ /^(REG|STACK|SHARED)$/) resource[kernel, usage[i]] = usage[i + 1]
}
/^ +\/\*[0-9a-f]+\*\/ .*;/ {
    instructions[kernel]++
    if (/ (LDL|STL)/) local[kernel]++
    if (/ (LD|ST)\.E\.128/) generic[kernel]++
    if (match($0, / (LDG|STG)[^ ]*/)) {
        access = substr($0, RSTART + 1, RLENGTH - 1)
        bytes = access ~ /\.128/ ? 16 : access ~ /\.64/ ? 8 : access ~ /16/ ? 2 : access ~ /8/ ? 1 : 4
        accesses[kernel, substr(access, 1, 3), bytes]++
    }
}

function widths(kernel, kind,    text, bytes) {
    for (bytes = 16; bytes >= 1; bytes /= 2)
        text = text (accesses[kernel, kind, bytes] + 0) (bytes > 1 ? "/" : "")
    return text
}

END {
    print "Accesses are counted in the code, by width: 16/8/4/2/1 bytes.\n"
    print "| Kernel | Chip | Registers | Stack | Shared | Instructions | Loads | Stores | Fault |"
    print "|---|---|--:|--:|--:|--:|--:|--:|---|"
    for (k = 1; k <= count; k++) {
        kernel = order[k]
        is_wide = accesses[kernel, "LDG", 16] + accesses[kernel, "STG", 16] + accesses[kernel, "STG", 8]
        fault = resource[kernel, "STACK"] + local[kernel] > 0 ? "spills" : ""
        if (!is_wide && kernel !~ /^prim_(general|auxiliary) /) fault = "no vector access"
        if (generic[kernel]) fault = "generic addresses"
        faults += fault != ""
        printf "| %s | %d | %d | %d | %d | %s | %s | %s |\n", kernel, resource[kernel, "REG"],
            resource[kernel, "STACK"], resource[kernel, "SHARED"], instructions[kernel],
            widths(kernel, "LDG"), widths(kernel, "STG"), fault
    }
    exit count == 0 || faults > 0
}
