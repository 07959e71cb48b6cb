# Made-up sizes and prices, each sold in three zones.
- { id: small, monthlyPrice: 20, allocatable: { cpu: 1900m, memory: 3500Mi }, zones: [a, b, c] }
- { id: large, monthlyPrice: 74, allocatable: { cpu: 7900m, memory: 15Gi }, zones: [a, b, c] }
