// Atomic counters that many invocations add to. A subgroup makes one addition for all its members.
#extension GL_KHR_shader_subgroup_ballot : require

// Adds one to `counter` for each invocation in which `wants` is true, and gives each of those its own
// value of the counter in `claimed`. All active invocations must name the same counter.
#define CLAIM(counter, wants, claimed) { \
    uvec4 claimants = subgroupBallot(wants); \
    uint claims = subgroupBallotBitCount(claimants), first_claimed = 0; \
    if (subgroupElect() && claims != 0) first_claimed = atomicAdd(counter, claims); \
    claimed = subgroupBroadcastFirst(first_claimed) + subgroupBallotExclusiveBitCount(claimants); \
}
