// The executor of an unknown GPU with 32-bit atomics: many lanes with the driver's own barrier, no teams and no grid.
// lanes = 8
// warp = 4
// wideAtomics = 0
// canReside = 0
// aloneNanoseconds = 2000
// chainNanoseconds = 2000
