{grid: 1, block: 1, args: [{buffer: i16, len: 1}]}
