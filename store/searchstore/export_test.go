package searchstore

// SetShardBytes lets a few entries fill many shards.
func (x *Index) SetShardBytes(n int64) { x.shardBytes = n }
