package native

import (
	"fmt"

	"example.com/crfkit/internal/model"
)

// A KeySet is features whose rows have one width: L for unigrams, and L×L for bigrams.
type KeySet struct {
	Keys  *model.Keys
	Width int
}

// CheckKeyLimits returns an error if a key is too long for any format, or if the native directory that indexes
// the sets would be too large. It needs no weights, so it can be called before training. The directory's size is
// estimated with the keys in the given order, and with no row omitted for being all zero.
func CheckKeyLimits(sets ...KeySet) error {
	return checkKeyLimits(sets, model.MaxKeyBytes, maxDecompressedBytes)
}

func checkKeyLimits(sets []KeySet, keyLimit, directoryLimit int) error {
	const entryOverhead = 9 // bytes of a block's entry beside its first key: three numbers and a checksum
	directoryBytes := 0
	for _, set := range sets {
		keyBytes, weightCount := 0, 0 // in the open block
		for i := range set.Keys.Len() {
			key := set.Keys.At(i)
			if err := checkKeyLength(key, keyLimit); err != nil {
				return err
			}
			if weightCount == 0 {
				directoryBytes += len(key) + entryOverhead
			}
			keyBytes += len(key)
			weightCount += set.Width
			if isBlockFull(keyBytes, weightCount, canPack(set.Width, false)) {
				keyBytes, weightCount = 0, 0
			}
		}
	}
	return checkDirectorySize(directoryBytes, directoryLimit)
}

func checkKeyLength(key []byte, limit int) error {
	if len(key) > limit {
		return fmt.Errorf("the feature %.40q… is longer than the limit of %d bytes", key, limit)
	}
	return nil
}

func checkDirectorySize(size, limit int) error {
	if size > limit {
		return fmt.Errorf("the model's directory of %d bytes is larger than the limit of %d bytes", size, limit)
	}
	return nil
}
