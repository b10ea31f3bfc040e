defaults: [td3, _self_]
name: shrinking_td3
algorithm: stock_ideas.ShrinkingTD3
kwargs:
  shrink: 0.001
