# Writes transitive.json: the invariants by which labels.py finds a transitive group's label nTk.
#
#     gap -q hurwitz/groups/naming/transitive.g > hurwitz/groups/naming/transitive.json
#
# The numbering is that of Butler, McKay and Royle, as GAP's TransGrp library has it. Each group gets random
# generators, and its invariants up to the first that tells it from every other group of its degree.
# The invariants are those of labels.py, in the same order and in the same form.

LoadPackage("transgrp");;
SetPrintFormattingStatus("*stdout*", false);;

MaxDegree := 15;;

Signs := generators -> List(generators, SignPerm);;

# GAP sorts true before false, and Python the other way round.
Bit := holds -> Number([holds], value -> value);;

BlockActions := function(group, degree)
    local generators;
    generators := GeneratorsOfGroup(group);
    return SortedList(List(AllBlocks(group), function(block)
        local system, action, signs;
        system := Orbit(group, Set(block), OnSets);
        action := List(generators, generator -> Permutation(generator, system, OnSets));
        signs := Signs(action);
        return [Length(block), Size(Group(action)), Bit(not -1 in signs), Bit(signs = Signs(generators))];
    end));
end;;

CycleTypes := function(group, degree)
    local partitions;
    partitions := List(Elements(group), element -> Reversed(SortedList(CycleLengths(element, [1..degree]))));
    return Collected(partitions);
end;;

Invariants := [
    {group, degree} -> Size(group),
    {group, degree} -> SignPermGroup(group) = 1,
    {group, degree} -> SortedList(OrbitLengths(Stabilizer(group, 1), [1..degree])),
    BlockActions,
    CycleTypes
];;

Json := function(value)
    if IsList(value) then
        return Concatenation("[", JoinStringsWithSeparator(List(value, Json), ","), "]");
    fi;
    return String(value);
end;;

# Each try draws one more generator after every twenty failures, so that most groups get two.
RandomGenerators := function(group, source)
    local tries, generators;
    tries := 0;
    repeat
        generators := List([1..2 + QuoInt(tries, 20)], i -> Random(source, group));
        tries := tries + 1;
    until Size(Group(generators)) = Size(group);
    return generators;
end;;

PrintDegree := function(degree)
    local groups, found, tied, invariant, k, source, generators;
    if degree = 1 then
        groups := [Group(())];
    else
        groups := List([1..NrTransitiveGroups(degree)], k -> TransitiveGroup(degree, k));
    fi;
    found := List(groups, group -> []);
    tied := [1..Length(groups)];
    for invariant in Invariants do
        for k in tied do
            Add(found[k], invariant(groups[k], degree));
        od;
        tied := Filtered(tied, k -> Number(found, other -> other = found[k]) > 1);
    od;
    if not IsEmpty(tied) then
        Error("the invariants do not separate the groups ", tied, " of degree ", degree);
    fi;
    source := RandomSource(IsMersenneTwister, degree);
    for k in [1..Length(groups)] do
        generators := List(RandomGenerators(groups[k], source), element -> ListPerm(element, degree) - 1);
        if degree > 1 then
            Print(",\n");
        fi;
        Print("\"", degree, "T", k, "\":{\"generators\":", Json(generators));
        Print(",\"invariants\":", Json(found[k]), "}");
    od;
end;;

Print("{\n");
for degree in [1..MaxDegree] do
    PrintDegree(degree);
od;
Print("\n}\n");
QUIT;
