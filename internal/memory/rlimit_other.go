//go:build !linux

package memory

// availableUnderRlimits is implemented only on Linux, where /proc reports the sizes that the limits apply to.
func availableUnderRlimits() int64 { return Unlimited }
