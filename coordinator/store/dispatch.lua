-- The first argument names the operation, and the rest are its own.
return operations[ARGV[1]](unpack(ARGV, 2))
