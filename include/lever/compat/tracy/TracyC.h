/* SPDX-License-Identifier: MIT */
/*
 * Tracy's macros for C, recorded by lever. docs/tracy.md says what each becomes. As in Tracy, they
 * bring their own semicolons.
 */
#ifndef LEVER_COMPAT_TRACY_C_H
#define LEVER_COMPAT_TRACY_C_H

#include "common.h"

typedef struct {
	uint64_t token;
} TracyCZoneCtx;
typedef const void *TracyCLockCtx;

#ifdef LEVER_TRACY_
#define TracyCZoneN(context, name, active)                          \
	LEVER_TRACY_SITE_(TracyConcat(lever_site_, context), name); \
	TracyCZoneCtx context = { lever_tracy_begin_(&TracyConcat(lever_site_, context), active) };
#define TracyCIsConnected lever_is_recording()
#define TracyCIsStarted 1
#else
#define TracyCZoneN(context, name, active)
#define TracyCIsConnected 0
#define TracyCIsStarted 0
#endif

/* Zones. Colours and the depths of call stacks are left out unread. */
#define TracyCZone(context, active) TracyCZoneN(context, TracyFunction, active)
#define TracyCZoneC(context, color, active) TracyCZone(context, active)
#define TracyCZoneNC(context, name, color, active) TracyCZoneN(context, name, active)
#define TracyCZoneS(context, depth, active) TracyCZone(context, active)
#define TracyCZoneNS(context, name, depth, active) TracyCZoneN(context, name, active)
#define TracyCZoneCS(context, color, depth, active) TracyCZone(context, active)
#define TracyCZoneNCS(context, name, color, depth, active) TracyCZoneN(context, name, active)
#define TracyCZoneEnd(context) LEVER_TRACY_DO_(lever_zone_end((context).token);)
#define TracyCZoneName(context, text, size) LEVER_TRACY_DROP_(text, size);
#define TracyCZoneNameF(context, ...) LEVER_TRACY_DROP_(__VA_ARGS__);
#define TracyCZoneText(context, text, size) LEVER_TRACY_DROP_(text, size);
#define TracyCZoneTextF(context, ...) LEVER_TRACY_DROP_(__VA_ARGS__);
#define TracyCZoneValue(context, value) LEVER_TRACY_DROP_(value);
#define TracyCZoneColor(context, color)

/* Threads, frames, plots and messages */
#define TracyCSetThreadName(name) LEVER_TRACY_DO_(lever_thread_name(name);)
#define TracyCFrameMark LEVER_TRACY_DO_(lever_tracy_frame_(LEVER_NULL_);)
#define TracyCFrameMarkNamed(name) LEVER_TRACY_DO_(lever_tracy_frame_(name);)
#define TracyCFrameMarkStart(name) LEVER_TRACY_DROP_(name);
#define TracyCFrameMarkEnd(name) TracyCFrameMarkNamed(name)
#define TracyCPlot(name, value) LEVER_TRACY_DO_(lever_counter(name, LEVER_TRACY_REAL_(value));)
#define TracyCPlotF(name, value) TracyCPlot(name, value)
#define TracyCPlotI(name, value) TracyCPlot(name, value)
#define TracyCMessage(text, size) LEVER_TRACY_DO_(lever_tracy_message_(text, size);)
#define TracyCMessageL(text) LEVER_TRACY_DO_(lever_mark(text);)
#define TracyCMessageC(text, size, color) TracyCMessage(text, size)
#define TracyCMessageLC(text, color) TracyCMessageL(text)
#define TracyCMessageS(text, size, depth) TracyCMessage(text, size)
#define TracyCMessageLS(text, depth) TracyCMessageL(text)
#define TracyCMessageCS(text, size, color, depth) TracyCMessage(text, size)
#define TracyCMessageLCS(text, color, depth) TracyCMessageL(text)

#ifdef __cplusplus
#define LEVER_TRACY_REAL_(value) static_cast<double>(value)
#else
#define LEVER_TRACY_REAL_(value) ((double)(value))
#endif

/* `lever profile` sees locks and allocations with no markup. */
#define TracyCAlloc(pointer, size) LEVER_TRACY_DROP_(pointer, size);
#define TracyCAllocN(pointer, size, name) TracyCAlloc(pointer, size)
#define TracyCAllocS(pointer, size, depth) TracyCAlloc(pointer, size)
#define TracyCAllocNS(pointer, size, depth, name) TracyCAlloc(pointer, size)
#define TracyCSecureAlloc(pointer, size) TracyCAlloc(pointer, size)
#define TracyCFree(pointer)
#define TracyCFreeN(pointer, name)
#define TracyCFreeS(pointer, depth)
#define TracyCFreeNS(pointer, depth, name)
#define TracyCSecureFree(pointer)
#define TracyCLockAnnounce(lock) LEVER_TRACY_DO_((lock) = LEVER_NULL_;)
#define TracyCLockTerminate(lock) LEVER_TRACY_DROP_(lock);
#define TracyCLockBeforeLock(lock) LEVER_TRACY_DROP_(lock);
#define TracyCLockAfterLock(lock) LEVER_TRACY_DROP_(lock);
#define TracyCLockAfterUnlock(lock) LEVER_TRACY_DROP_(lock);
#define TracyCLockAfterTryLock(lock, acquired) LEVER_TRACY_DROP_(lock, acquired);
#define TracyCLockMark(lock) LEVER_TRACY_DROP_(lock);
#define TracyCLockCustomName(lock, text, size) LEVER_TRACY_DROP_(lock, text, size);

/* These speak only to Tracy's viewer. */
#define TracyCAppInfo(text, size) LEVER_TRACY_DROP_(text, size);
#define TracyCPlotConfig(...)
#define TracyCMemoryDiscard(...)
#define TracyCFiberEnter(...)
#define TracyCFiberLeave
#define TracyCFrameImage(...)

#endif
