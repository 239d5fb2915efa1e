package mcpserver

import (
	"cmp"
	"context"
	"time"
)

const (
	// inputRequired is a resultType, and the status of a task.
	inputRequired = "input_required"
	// maxTaskWait is how long a task is followed. One that is still at work then may be waiting for a person.
	maxTaskWait = 2 * time.Second
	// firstPoll doubles from one question to the next.
	firstPoll = 5 * time.Millisecond
)

// task is a call that the server answers later.
type task struct {
	TaskID, Status string
	// A stateless server gives the outcome with the status.
	Result *result
	Error  *rpcError
}

// awaitTask returns the result of a task in place of its handle, and any other result as it is.
// A task that does not finish is cancelled, and its handle is returned.
func (c *client) awaitTask(ctx context.Context, r result) (result, error) {
	if r.Task == nil && r.ResultType != "task" {
		r.task = task{}
		return r, nil
	}
	t := *cmp.Or(r.Task, &r.task)
	about := params{TaskID: t.TaskID}
	for pause, began := firstPoll, time.Now(); ; pause *= 2 {
		if err := c.call(ctx, c.request("tasks/get", about), &t); err != nil {
			return r, err
		}
		if t.Status != "working" || time.Since(began) > maxTaskWait {
			break
		}
		time.Sleep(pause)
	}
	switch finished := t.Status == "completed" || t.Status == "failed"; {
	case t.Error != nil:
		return r, t.Error
	case t.Result != nil:
		t.Result.ResultType = "complete" // it came within a result, which is what needs a type
		return *t.Result, nil
	case finished && !c.stateless():
		var outcome result
		err := c.call(ctx, c.request("tasks/result", about), &outcome)
		return outcome, err
	case !finished:
		_ = c.call(ctx, c.request("tasks/cancel", about), &struct{}{}) // it expires otherwise
	}
	return result{ResultType: "task", task: t}, nil
}
