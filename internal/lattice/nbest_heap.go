package lattice

// candidateHeap is a binary max-heap on score. container/heap would allocate for every push.
type candidateHeap []candidatePath

func (h *candidateHeap) push(r candidatePath) {
	*h = append(*h, r)
	for q, i := *h, len(*h)-1; i > 0 && q[i].score > q[(i-1)/2].score; i = (i - 1) / 2 {
		q[i], q[(i-1)/2] = q[(i-1)/2], q[i]
	}
}

func (h *candidateHeap) pop() candidatePath {
	q, last := *h, len(*h)-1
	top := q[0]
	q[0], *h = q[last], q[:last]
	for i, child := 0, 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && q[child+1].score > q[child].score {
			child++
		}
		if q[child].score <= q[i].score {
			break
		}
		q[i], q[child] = q[child], q[i]
	}
	return top
}
