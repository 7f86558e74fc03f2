package searchstore

// SetShardBytes lets a few entries fill many shards.
func (x *Index) SetShardBytes(n int64) { x.shardBytes = n }

// EndPagesEarly makes each page end at its first chance, even if it is empty.
func (x *Index) EndPagesEarly() { x.patience = -1 }
