//go:build !unix

package main

import "os"

func resetPeakRSS() {}

func getPeakRSS(*os.ProcessState) memoryUsage { return memoryUsage{} }
