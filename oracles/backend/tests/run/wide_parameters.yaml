grid: [1, 1, 1]
block: [3, 1, 1]
args:
  - {scalar: f32, value: 2.5}
  - {bytes: "01020304fffe0f"}
  - {bytes: "0102030405060708090a0b0c0d0e0ff0"}
  - {bytes: "0100feff0300"}
  - {scalar: f64, value: -1000.25}
  - {bytes: "0500faff"}
  - {buffer: i64, len: 3}
