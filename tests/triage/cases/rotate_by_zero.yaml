{grid: 1, block: 2, args: [{buffer: u32, data: [5, 6]}]}
