package corpus

import "fmt"

// recordUnalignedSpans counts spans of one line that do not fall on token boundaries.
func (s *source) recordUnalignedSpans(count, lineNumber int) {
	s.unalignedMutex.Lock()
	defer s.unalignedMutex.Unlock()
	if s.unalignedSpanCount == 0 || lineNumber < s.firstUnalignedLine {
		s.firstUnalignedLine = lineNumber
	}
	s.unalignedSpanCount += count
}

// Warnings describes the annotations of the batches parsed so far that were not taken as they are.
func (r *Reader) Warnings() (warnings []string) {
	s := &r.source
	if count := s.skippedRecordCount.Load(); count > 0 {
		warnings = append(warnings, fmt.Sprintf("%s: records skipped as rejected, ignored or not annotated: %d", s.name, count))
	}
	s.unalignedMutex.Lock()
	defer s.unalignedMutex.Unlock()
	if s.unalignedSpanCount > 0 {
		effect := "they count as missed"
		if s.SplitsTokensAtSpans {
			effect = "those tokens were split"
		}
		cause := fmt.Errorf("a span starts or ends inside a token (%d in the file); %s", s.unalignedSpanCount, effect)
		warnings = append(warnings, s.newError(s.firstUnalignedLine, cause).Error())
	}
	return warnings
}
