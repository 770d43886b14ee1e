#include <lever/lever.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static void *finish(void *range)
{
	nvtxNameOsThreadW((uint32_t)gettid(), L"finisher");
	nvtxRangePushW(L"wide \u00e9\u20ac\U0001f680");
	nvtxRangeEnd(*(nvtxRangeId_t *)range);
	nvtxRangePop();
	return NULL;
}

int main(void)
{
	LEVER_ZONE("main");
	nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
	nvtxEventAttributes_t event = { .version = NVTX_VERSION,
					.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
					.messageType = NVTX_MESSAGE_TYPE_REGISTERED };
	event.message.registered = nvtxDomainRegisterStringA(domain, "registered");

	printf("%d\n", nvtxRangePushA("outer")); // outer
	for (int i = 0; i < 3; i++) {
		nvtxDomainRangePushEx(domain, &event);
		nvtxMarkA("tick");
		nvtxDomainRangePop(domain);
	}
	pthread_t thread;
	nvtxRangeId_t range = nvtxRangeStartA("handed over");
	pthread_create(&thread, NULL, finish, &range);
	pthread_join(thread, NULL);
	nvtxRangePop();

	nvtxRangePop();
	nvtxRangeEnd(range);
	nvtxRangeStartA("never ended");
	return 0;
}
