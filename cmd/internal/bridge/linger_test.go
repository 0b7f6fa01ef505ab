package bridge

import (
	"testing"
	"time"
)

func TestOnlyFrequentLossesPauseLingering(t *testing.T) {
	const loss = 3 * time.Millisecond
	for every, pauses := range map[time.Duration]bool{2 * loss: true, 5 * loss: false} {
		for i := range time.Duration(20) {
			noteLoss(time.Hour+i*every, time.Hour+i*every+loss)
		}
		if paused := pauseEnds.Load() > int64(time.Hour); paused != pauses {
			t.Errorf("with a loss of %v every %v, paused is %v", loss, every, paused)
		}
		madeUp.Store(0)
		pauseEnds.Store(0)
	}
}
