// A frame's atomic counters, which allocate ranges of the visible lists and are read back as
// statistics.
layout(BY_NAME, scalar) buffer Totals { TotalsRecord totals; };

void add_triangles(uint triangles, uint instances) {
    uint high, low;
    umulExtended(triangles, instances, high, low);
    if (atomicAdd(totals.triangles[0], low) > ~low) high++;
    if (high != 0) atomicAdd(totals.triangles[1], high);
}
